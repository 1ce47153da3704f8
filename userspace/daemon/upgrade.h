#pragma once

/* Puts this build's programs in force, if they are not, and freezes the live runs meanwhile. */
int upgrade(void);
