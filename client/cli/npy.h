/* NumPy's .npy files: the members of a struct format. */
#ifndef CLIENT_CLI_NPY_H
#define CLIENT_CLI_NPY_H

#include "client/cli/format.h"

#define NPY_HEADER_SIZE 256

/* A whole file, whose data is left where it lies. */
struct npy_image {
    char header[NPY_HEADER_SIZE];
    const void *data;
    size_t header_size, data_size;
};

bool npy_recognise(const struct source *source);
int npy_read(struct source *source, const struct reading *how, struct matrix *m,
             struct error *error);
void npy_write(const struct matrix *m, struct sink *sink);

/* Neither of NumPy's orders is a run of column-major matrices, so a batch must be by rows. */
struct npy_image npy_image(const struct matrix *m);

/* A file that holds one short string of ASCII. */
int npy_read_word(const struct source *source, char *word, size_t size, struct error *error);
struct npy_image npy_word_image(const char *word);

#endif
