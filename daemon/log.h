/* The log: one line for each event, on stderr. */
#ifndef DAEMON_LOG_H
#define DAEMON_LOG_H

#include <syslog.h> /* LOG_ERR, LOG_WARNING and LOG_INFO */

/* Finds out whether stderr is the journal, which takes a priority instead of our name. */
void log_init(void);

/* Any thread may call this. Whatever the arguments hold, the entry is one printable line. */
void log_line(int priority, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
