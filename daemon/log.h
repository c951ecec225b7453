/* The log: one line for each event, on stderr. */
#ifndef DAEMON_LOG_H
#define DAEMON_LOG_H

/* Any thread may call this. Whatever the arguments hold, the entry is one printable line. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
