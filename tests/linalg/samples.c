#include "tests/linalg/samples.h"

#include "client/cli/files.h"
#include "client/cli/systems.h"

#include <limits.h>
#include <stdio.h>

static gpula_array expanded(const gpula_array *a)
{
    gpula_array coo = triplets(a->type, a->rows, a->cols, 2 * a->entries);

    for (struct entry e = { 0 }; entry_next(a, &e);) {
        append(&coo, e.row, e.col, e.value);
        if (a->symmetry && e.row != e.col)
            append(&coo, e.col, e.row, value_mirror(a->symmetry, e.value));
    }
    return coo;
}

gpula_array generated(const char *name)
{
    gpula_array a, b, coo;
    struct error error;

    if (system_generate(name, &a, &b, &error))
        fail_msg("%s", error.message);
    coo = expanded(&a);
    system_free(&a, &b);
    return coo;
}

void each_public_matrix(const char *class, void (*visit)(const char *name, gpula_array a))
{
    const char *folder = getenv("GPULA_TEST_DATA");
    char path[PATH_MAX], name[64], listed[32];
    int visited = 0;
    FILE *index;

    if (!folder || !*folder)
        skip();
    snprintf(path, sizeof path, "%s/matrices/index.tsv", folder);
    index = fopen(path, "r");
    assert_non_null(index);
    while (fscanf(index, "%63s %*s %*s %*s %*s %*s %31s %*[^\n]", name, listed) == 2) {
        struct matrix m = { 0 };
        struct error error;

        if (strcmp(listed, class) != 0)
            continue;
        snprintf(path, sizeof path, "%s/matrices/%s.mtx.gz", folder, name);
        if (file_read(path, SIZE_MAX, &m, &error))
            fail_msg("%s", error.message);
        visit(name, expanded(&m.array));
        matrix_fini(&m);
        visited++;
    }
    fclose(index);
    assert_true(visited > 0);
}
