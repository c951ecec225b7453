/* Releasing is done here, not in a __del__, which would swallow a KeyboardInterrupt. */
#include "core.h"

struct claim {
    void *memory;
    uint64_t object;
    struct handle *handle; /* NULL for the memory of a result */
    uint64_t era, forks;
};

struct owned {
    PyObject_HEAD struct claim claim;
};

PyTypeObject *owned_type;

static void release_buffer(struct handle *h, void *memory)
{
    PyThreadState *state = handle_lock(h);

    gpula_free(h->g, memory);
    handle_unlock(h, state);
    handle_leave(h);
}

static void release_object(struct handle *h, uint64_t object)
{
    gpula_array resident = gpula_resident();
    gpula_report report = gpula_empty_report();

    resident.object = object;
    h->users++;
    call_run(h, &(gpula_request){ GPULA_OP_RM, { &resident }, .report = &report }, false);
    handle_leave(h);
}

static void claim_release(const struct claim *claim)
{
    struct handle *h = claim->handle;
    gpula_array result = gpula_allocated();

    if (!h) {
        result.values = claim->memory;
        gpula_array_free(&result);
    } else if (handle_is_live(h) && claim->forks == h->forks) {
        if (claim->memory)
            release_buffer(h, claim->memory);
        else if (claim->era == h->era) /* or else removing it might start a daemon */
            release_object(h, claim->object);
    }
    Py_XDECREF((PyObject *)h);
}

static PyObject *owned_new(struct handle *h, void *memory, uint64_t object)
{
    struct claim claim = { memory, object, h, h ? h->era : 0, h ? h->forks : 0 };
    struct owned *owned = (struct owned *)PyType_GenericAlloc(owned_type, 0);

    Py_XINCREF((PyObject *)h);
    if (owned)
        owned->claim = claim;
    else
        claim_release(&claim);
    return (PyObject *)owned;
}

PyObject *owned_result(void *memory)
{
    return owned_new(NULL, memory, 0);
}

PyObject *owned_buffer(struct handle *h, void *memory)
{
    return owned_new(h, memory, 0);
}

PyObject *owned_object(struct handle *h, uint64_t object)
{
    return owned_new(h, NULL, object);
}

static void owned_dealloc(PyObject *self)
{
    claim_release(&((struct owned *)self)->claim);
    PyObject_Free(self);
    Py_DECREF((PyObject *)owned_type);
}

/* The address of memory, or the id of an object. */
static PyObject *owned_number(PyObject *self)
{
    const struct claim *claim = &((struct owned *)self)->claim;

    return PyLong_FromUnsignedLongLong(claim->object ? claim->object : (uintptr_t)claim->memory);
}

static PyType_Slot slots[] = {
    { Py_tp_dealloc, owned_dealloc },
    { Py_nb_index, owned_number },
    { 0 },
};

PyType_Spec owned_spec = { "gpula._core.Owned", sizeof(struct owned), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots };
