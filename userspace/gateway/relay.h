/* Takes the run's connections, and passes on what the gate lets through. */
#pragma once

/* Takes in gateway.brief: at the start, and after each reload. Open connections go on. */
int relay_renew(void);
/* The listener must not block. */
void relay_listen(int listener);
