#include "core.h"

#include <math.h>

PyObject *raise_status(int status, const char *message)
{
    PyObject *errors = PyImport_ImportModule("gpula._errors"), *error = NULL;

    if (errors)
        error = PyObject_CallMethod(errors, "Error", "sN", gpula_status_name(status),
                                    PyUnicode_DecodeFSDefault(message));
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_XDECREF(errors);
    return NULL;
}

static PyObject *cell_to_python(const gpula_table *table, size_t row, const char *column)
{
    const char *text = gpula_table_text(table, row, column);
    double number = gpula_table_number(table, row, column);

    if (text)
        return PyUnicode_DecodeFSDefault(text);
    return isfinite(number) && number == floor(number) ? PyLong_FromDouble(number)
                                                       : PyFloat_FromDouble(number);
}

static PyObject *row_to_python(const gpula_table *table, size_t row)
{
    PyObject *cells = PyDict_New();
    const char *column;

    for (size_t i = 0; cells && (column = gpula_table_column(table, i)); i++) {
        PyObject *cell = cell_to_python(table, row, column);

        if (!cell || PyDict_SetItemString(cells, column, cell))
            Py_CLEAR(cells);
        Py_XDECREF(cell);
    }
    return cells;
}

PyObject *table_to_python(gpula_table *table)
{
    PyObject *rows = table ? PyList_New((Py_ssize_t)gpula_table_rows(table)) : PyErr_NoMemory();

    for (size_t i = 0; rows && i < gpula_table_rows(table); i++) {
        PyObject *row = row_to_python(table, i);

        if (!row || PyList_SetItem(rows, (Py_ssize_t)i, row))
            Py_CLEAR(rows);
    }
    gpula_table_free(table);
    return rows;
}

static PyObject *vocabulary(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
    return table_to_python(gpula_vocabulary());
}

static PyMethodDef functions[] = { { "vocabulary", vocabulary, METH_NOARGS, NULL }, { 0 } };

static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "gpula._core", .m_size = -1,
                                  .m_methods = functions };

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    PyObject *module, *handle_type;

    if (pthread_atfork(NULL, NULL, handle_forked))
        return PyErr_NoMemory();
    owned_type = (PyTypeObject *)PyType_FromSpec(&owned_spec);
    handle_type = owned_type ? PyType_FromSpec(&handle_spec) : NULL;
    module = handle_type ? PyModule_Create(&definition) : NULL;
    if (module && (PyModule_AddType(module, owned_type) ||
                   PyModule_AddType(module, (PyTypeObject *)handle_type) ||
                   PyModule_AddStringConstant(module, "library_version", gpula_version())))
        Py_CLEAR(module);
    Py_XDECREF(handle_type);
    return module;
}
