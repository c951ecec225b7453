/* What a mistyped word may have been meant as. Offer it every right word, and then ask. */
#ifndef CLIENT_CLI_SUGGEST_H
#define CLIENT_CLI_SUGGEST_H

#define SUGGEST_LONGEST 32

/* Start with only `typed`, in which an '=' ends the word. */
struct suggestion {
    const char *typed;
    const char *best;
    int distance;
    char text[2 * SUGGEST_LONGEST];
};

void suggest_offer(struct suggestion *s, const char *word);

/* "; did you mean PREFIXWORD?", or else `otherwise`. */
const char *suggest_text(struct suggestion *s, const char *prefix, const char *otherwise);

#endif
