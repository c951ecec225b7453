/* One request: from Python's tuples to the library's descriptors, and back. _core.pyi has the
 * tuples' layout. */
#include "core.h"

#include <time.h>

#define SIGNAL_MILLISECONDS 50 /* a signal may go to another thread, and not end our poll */

enum { MAX_OPERANDS = GPULA_MAX_INPUTS + GPULA_MAX_OUTPUTS, MAX_PINS = 3 * MAX_OPERANDS + 2 };

struct call {
    gpula_request request;
    gpula_array in[GPULA_MAX_INPUTS], out[GPULA_MAX_OUTPUTS];
    Py_buffer pins[MAX_PINS];
    int pin_count;
};

/* ---- Waiting ---- */

static double seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* With the lock and no GIL. Returns whether the call has finished, or false now and then. Whichever
 * thread reads a reply, the descriptor stays readable until its own thread has asked for it. */
static bool await_briefly(struct handle *h, gpula_ticket ticket)
{
    double began = seconds();
    int events;

    do {
        pthread_mutex_unlock(&h->lock);
        events = gpula_poll(h->g, SIGNAL_MILLISECONDS);
        pthread_mutex_lock(&h->lock);
        if (gpula_ready(h->g, ticket))
            return true;
    } while (events > 0 && seconds() < began + 1e-3 * SIGNAL_MILLISECONDS);
    return false;
}

void call_run(struct handle *h, const gpula_request *request, bool interruptible)
{
    PyThreadState *state = handle_lock(h);
    gpula_ticket ticket;
    int status = gpula_start(h->g, request, &ticket);

    while (!status && !await_briefly(h, ticket)) {
        bool raised;

        if (!interruptible)
            continue;
        handle_unlock(h, state);
        raised = PyErr_CheckSignals();
        state = handle_lock(h);
        if (raised)
            gpula_cancel(h->g, ticket);
        interruptible = !raised;
    }
    if (!status)
        status = gpula_wait(h->g, ticket);
    handle_unlock(h, state);
    if (status == GPULA_EUNREACHABLE || (!status && request->op == GPULA_OP_SHUTDOWN))
        h->era++;
}

/* ---- In ---- */

static bool pin(struct call *call, PyObject *object, int access, void **memory)
{
    Py_buffer *view = &call->pins[call->pin_count];

    *memory = NULL;
    if (!object || object == Py_None)
        return true;
    if (PyObject_GetBuffer(object, view, PyBUF_STRIDES | access))
        return false;
    call->pin_count++;
    *memory = view->buf;
    return true;
}

static bool import_elsewhere(PyObject *tuple, gpula_array *a)
{
    PyObject *where;

    if (!PyArg_ParseTuple(tuple, "iiO", &a->type, &a->format, &where))
        return false;
    a->place = where == Py_None ? GPULA_ALLOCATED : GPULA_RESIDENT;
    if (PyUnicode_Check(where))
        return PyArg_Parse(where, "s", &a->name);
    if (where != Py_None)
        a->object = PyLong_AsUnsignedLongLongMask(where);
    return !PyErr_Occurred();
}

static bool import_array(struct call *call, PyObject *tuple, int access, gpula_array *a)
{
    PyObject *values, *row_index = NULL, *col_index = NULL;

    *a = gpula_matrix(GPULA_ANY_TYPE, GPULA_ANY_FORMAT, 0, 0, NULL);
    if (PyTuple_Size(tuple) == 3)
        return import_elsewhere(tuple, a);
    return PyArg_ParseTuple(tuple, "iiLLLLO|LiOO", &a->type, &a->format, &a->rows, &a->cols, &a->ld,
                            &a->batch, &values, &a->entries, &a->index_type, &row_index,
                            &col_index) &&
           pin(call, values, access, &a->values) && pin(call, row_index, access, &a->row_index) &&
           pin(call, col_index, access, &a->col_index);
}

/* An operand that is None keeps a size of 0. */
static bool import_arrays(struct call *call, PyObject *list, int access, gpula_array *arrays,
                          int most)
{
    if (PyList_Size(list) > most)
        return raise_status(GPULA_EUNSUPPORTED,
                            "this operation needs a newer build of the package");
    for (Py_ssize_t i = 0; i < PyList_Size(list); i++) {
        PyObject *operand = PyList_GetItem(list, i);

        if (operand != Py_None && !import_array(call, operand, access, &arrays[i]))
            return false;
    }
    return true;
}

static bool import_request(struct call *call, PyObject *args)
{
    PyObject *in, *out, *options, *report;
    void *options_memory, *report_memory;

    if (!PyArg_ParseTuple(args, "iO!O!OY", &call->request.op, &PyList_Type, &in, &PyList_Type, &out,
                          &options, &report) ||
        !import_arrays(call, in, 0, call->in, GPULA_MAX_INPUTS) ||
        !import_arrays(call, out, PyBUF_WRITABLE, call->out, GPULA_MAX_OUTPUTS) ||
        !pin(call, options, 0, &options_memory) ||
        !pin(call, report, PyBUF_WRITABLE, &report_memory))
        return false;
    for (int i = 0; i < GPULA_MAX_INPUTS; i++)
        call->request.in[i] = call->in[i].size ? &call->in[i] : NULL;
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++)
        call->request.out[i] = call->out[i].size ? &call->out[i] : NULL;
    call->request.options = options_memory;
    call->request.report = report_memory;
    return true;
}

/* ---- Out ---- */

static PyObject *export_array(struct handle *h, const gpula_array *a)
{
    PyObject *owners;

    if (a->place == GPULA_MEMORY || !a->batch) /* the library sets it for what it has written */
        Py_RETURN_NONE;
    if (a->place == GPULA_ALLOCATED)
        owners = Py_BuildValue("NNN", owned_result(a->values), owned_result(a->row_index),
                               owned_result(a->col_index));
    else
        owners = a->name ? PyTuple_New(0) : Py_BuildValue("(N)", owned_object(h, a->object));
    return Py_BuildValue("iiLLLLN", a->type, a->format, a->rows, a->cols, a->batch, a->entries,
                         owners);
}

/* Results get owners even if the call was interrupted, so that they are released. */
static PyObject *export_results(struct handle *h, const struct call *call)
{
    PyObject *type, *value, *traceback, *results;

    PyErr_Fetch(&type, &value, &traceback);
    results = PyList_New(GPULA_MAX_OUTPUTS);
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++) {
        PyObject *result = export_array(h, &call->out[i]);

        if (!result)
            Py_CLEAR(results);
        if (results)
            PyList_SetItem(results, i, result);
        else
            Py_XDECREF(result);
    }
    if (type) {
        Py_CLEAR(results);
        PyErr_Restore(type, value, traceback);
    }
    return results ? Py_BuildValue("iN", call->request.report->status, results) : NULL;
}

PyObject *handle_call(PyObject *self, PyObject *args)
{
    struct handle *h = (struct handle *)self;
    struct call call = { 0 };
    PyObject *outcome = NULL;

    if (import_request(&call, args) && handle_enter(h)) {
        call_run(h, &call.request, true);
        outcome = export_results(h, &call);
        handle_leave(h);
    }
    while (call.pin_count)
        PyBuffer_Release(&call.pins[--call.pin_count]);
    return outcome;
}
