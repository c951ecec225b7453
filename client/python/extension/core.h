/* gpula._core: what Python cannot do for itself. It pins memory, waits without the GIL, and frees
 * what the library hands out. It knows no operation, option or report member. */
#ifndef PYTHON_CORE_H
#define PYTHON_CORE_H

#define Py_LIMITED_API 0x030b0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <gpula.h>
#include <pthread.h>
#include <stdbool.h>

/* A connection that any number of threads may have calls on. A thread holds the lock only while it
 * is inside the library, never with the GIL, and never while it waits for the daemon's work. */
struct handle {
    PyObject_HEAD gpula *g; /* NULL until it is first used in this process */
    pthread_mutex_t lock;
    PyObject *settings; /* the constructor's arguments, which `options` points into */
    gpula_connect_options options;
    bool closed;
    Py_ssize_t users; /* calls and buffers, which closing waits for */
    uint64_t era;     /* counts the times that the daemon was seen to go, with its objects */
    uint64_t forks;   /* that lay behind this process when `g` was opened */
};

/* ---- handle.c ---- */

extern PyType_Spec handle_spec;

void handle_forked(void);

/* Makes h->g usable until handle_leave, or raises and returns false. */
bool handle_enter(struct handle *h);
void handle_leave(struct handle *h);

/* Whether h->g is open, and was opened by this process. */
bool handle_is_live(const struct handle *h);

/* These two trade the GIL for the lock, and back. */
PyThreadState *handle_lock(struct handle *h);
void handle_unlock(struct handle *h, PyThreadState *state);

/* ---- call.c ---- */

PyObject *handle_call(PyObject *self, PyObject *args);

/* Runs a request to its end. If it is interruptible and a signal handler raises, the call is
 * cancelled and the exception is left set. */
void call_run(struct handle *h, const gpula_request *request, bool interruptible);

/* ---- owned.c: objects that release something of the library's when Python lets go of them ---- */

extern PyType_Spec owned_spec;
extern PyTypeObject *owned_type;

/* Each takes over what it is given, even if it fails. */
PyObject *owned_result(void *memory);
PyObject *owned_buffer(struct handle *h, void *memory); /* takes over a handle_enter too */
PyObject *owned_object(struct handle *h, uint64_t object);

/* ---- module.c ---- */

/* Raises gpula.Error, and returns NULL. */
PyObject *raise_status(int status, const char *message);

/* A list of dicts. Frees the table. */
PyObject *table_to_python(gpula_table *table);

#endif
