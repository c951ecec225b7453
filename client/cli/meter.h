/* A line of progress on a terminal, which is redrawn in place and leaves nothing behind. */
#ifndef CLIENT_CLI_METER_H
#define CLIENT_CLI_METER_H

#include <stdbool.h>

/* Until this has found that standard error is a terminal, the rest do nothing. */
void meter_enable(void);
bool meter_is_on(void);

/* A bar, unless the fraction is negative, and then ASCII text. Call it as often as is handy: a
 * quick command shows nothing, and a slow one a few lines a second. One thread at a time. */
void meter_show(double fraction, const char *format, ...) __attribute__((format(printf, 2, 3)));
void meter_clear(void);

#endif
