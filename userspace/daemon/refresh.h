/* Brings live runs up to date when reinsd.changes has moved on. */
#pragma once

/* Each author's runs that are behind go one after another, so a slow policy holds up no other's. */
void refresh_next(void);
