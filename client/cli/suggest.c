#include "client/cli/suggest.h"

#include "proto/base.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static bool same(char typed, char right)
{
    return tolower((unsigned char)typed) == right || (typed == '_' && right == '-');
}

/* The fewest letters to add, drop, change or swap with a neighbour. */
static int edit_distance(const char *a, int m, const char *b, int n)
{
    int d[SUGGEST_LONGEST + 1][SUGGEST_LONGEST + 1];

    for (int i = 0; i <= m; i++)
        for (int j = 0; j <= n; j++) {
            d[i][j] = !i || !j ? i + j
                               : MIN(MIN(d[i - 1][j], d[i][j - 1]) + 1,
                                     d[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                d[i][j] = MIN(d[i][j], d[i - 2][j - 2] + 1);
        }
    return d[m][n];
}

void suggest_offer(struct suggestion *s, const char *word)
{
    int m = (int)strcspn(s->typed, "="), n = (int)strlen(word), shared = MIN(m, n), distance;
    bool one_starts_the_other = shared >= 3 && !strncasecmp(s->typed, word, (size_t)shared);

    if (MAX(m, n) > SUGGEST_LONGEST)
        return;
    distance = edit_distance(s->typed, m, word, n);
    if ((3 * distance <= MAX(m, n) + 1 || one_starts_the_other) &&
        (!s->best || distance < s->distance)) {
        s->best = word;
        s->distance = distance;
    }
}

const char *suggest_text(struct suggestion *s, const char *prefix, const char *otherwise)
{
    if (!s->best)
        return otherwise;
    snprintf(s->text, sizeof s->text, "; did you mean %s%s?", prefix, s->best);
    return s->text;
}
