#include "core.h"

#include <stdio.h>

static uint64_t forks;

void handle_forked(void)
{
    forks++;
}

bool handle_is_live(const struct handle *h)
{
    return h->g && h->forks == forks;
}

PyThreadState *handle_lock(struct handle *h)
{
    PyThreadState *state = PyEval_SaveThread();

    pthread_mutex_lock(&h->lock);
    return state;
}

void handle_unlock(struct handle *h, PyThreadState *state)
{
    pthread_mutex_unlock(&h->lock);
    PyEval_RestoreThread(state);
}

/* A child starts afresh, and never touches the connection that it inherited: another of the
 * parent's threads may have been in the middle of changing it. */
static void handle_reset(struct handle *h)
{
    h->g = NULL;
    h->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    h->users = 0;
    h->forks = forks;
}

static bool handle_open(struct handle *h)
{
    gpula *g;
    PyThreadState *state = PyEval_SaveThread();
    int status = gpula_connect(&h->options, &g), fd = status ? status : gpula_fd(g);

    PyEval_RestoreThread(state);
    if (fd < 0)
        raise_status(fd, gpula_message(g));
    if (fd < 0 || h->g) /* another thread may have been quicker */
        gpula_close(g);
    else
        h->g = g;
    return fd >= 0;
}

bool handle_enter(struct handle *h)
{
    if (h->closed)
        return raise_status(GPULA_EINVAL, "the connection is closed");
    if (h->forks != forks)
        handle_reset(h);
    if (!h->g && !handle_open(h))
        return false;
    h->users++;
    return true;
}

static void handle_close_if_idle(struct handle *h)
{
    if (h->closed && !h->users && handle_is_live(h)) {
        gpula_close(h->g);
        h->g = NULL;
    }
}

void handle_leave(struct handle *h)
{
    h->users--;
    handle_close_if_idle(h);
}

/* ---- Methods ---- */

static PyObject *handle_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    gpula_connect_options options = { .size = sizeof options };
    struct handle *h;

    (void)keywords;
    if (!PyArg_ParseTuple(args, "zzp", &options.socket, &options.daemon, &options.no_start) ||
        !(h = (struct handle *)PyType_GenericAlloc(type, 0)))
        return NULL;
    h->settings = Py_NewRef(args);
    h->options = options;
    handle_reset(h);
    return (PyObject *)h;
}

static PyObject *handle_close(PyObject *self, PyObject *nothing)
{
    struct handle *h = (struct handle *)self;

    (void)nothing;
    h->closed = true;
    handle_close_if_idle(h);
    Py_RETURN_NONE;
}

static void handle_dealloc(PyObject *self)
{
    PyObject *type = (PyObject *)Py_TYPE(self);

    Py_DECREF(handle_close(self, NULL));
    Py_DECREF(((struct handle *)self)->settings);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *handle_alloc(PyObject *self, PyObject *size)
{
    struct handle *h = (struct handle *)self;
    size_t bytes = PyLong_AsSize_t(size);
    char message[GPULA_MESSAGE_SIZE];
    PyThreadState *state;
    void *memory;
    int status;

    if (PyErr_Occurred() || !handle_enter(h))
        return NULL;
    state = handle_lock(h);
    status = gpula_alloc(h->g, bytes, &memory);
    snprintf(message, sizeof message, "%s", gpula_message(h->g));
    handle_unlock(h, state);
    if (!status)
        return owned_buffer(h, memory);
    handle_leave(h);
    return raise_status(status, message);
}

static PyObject *handle_query(PyObject *self, PyObject *args)
{
    struct handle *h = (struct handle *)self;
    gpula_report report = gpula_empty_report();
    gpula_table *table = NULL;
    gpula_request request = { .report = &report, .table = &table };

    if (!PyArg_ParseTuple(args, "i", &request.op) || !handle_enter(h))
        return NULL;
    call_run(h, &request, true);
    handle_leave(h);
    if (!PyErr_Occurred())
        return report.status ? raise_status(report.status, report.message) : table_to_python(table);
    gpula_table_free(table);
    return NULL;
}

static PyMethodDef methods[] = {
    { "alloc", handle_alloc, METH_O, NULL },
    { "call", handle_call, METH_VARARGS, NULL },
    { "close", handle_close, METH_NOARGS, NULL },
    { "query", handle_query, METH_VARARGS, NULL },
    { 0 },
};

static PyType_Slot slots[] = {
    { Py_tp_new, handle_new },
    { Py_tp_dealloc, handle_dealloc },
    { Py_tp_methods, methods },
    { 0 },
};

PyType_Spec handle_spec = { "gpula._core.Handle", sizeof(struct handle), 0, Py_TPFLAGS_DEFAULT,
                            slots };
