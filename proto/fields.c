#include "proto/fields.h"

#include <math.h>

#define MEMBER(type, member) offsetof(type, member), sizeof((type *)0)->member
#define OPTION(member) MEMBER(gpula_options, member)
#define REPORT(member) MEMBER(gpula_report, member)

const struct field option_fields[] = {
    { "device", FIELD_TEXT, OPTION(device), .help = "run on this device, such as cpu or cuda:0" },
    { "timeout", FIELD_REAL, OPTION(timeout), .help = "give up after this many seconds" },
    { "share", FIELD_CHOICE, OPTION(share), sharing_names,
      .help = "let other users read named results, as ~UID/NAME" },
    { "lease", FIELD_REAL, OPTION(lease), .help = "remove named results after this many seconds" },
    { "transpose_a", FIELD_CHOICE, OPTION(transpose_a), transpose_names, GROUP_TRANSPOSE_A,
      "use the transpose or adjoint of A" },
    { "transpose_b", FIELD_CHOICE, OPTION(transpose_b), transpose_names, GROUP_TRANSPOSE_B,
      "use the transpose or adjoint of B" },
    { "ord", FIELD_CHOICE, OPTION(ord), norm_order_names, GROUP_NORM,
      "which norm; of a matrix, Frobenius or the largest column or row sum" },
    { "precision", FIELD_CHOICE, OPTION(precision), precision_names, GROUP_PRECISION,
      "lowest precision allowed in f32 and c64" },
    { "result_type", FIELD_CHOICE, OPTION(result_type), type_names, GROUP_RESULT_TYPE,
      "type of the result" },
    { "method", FIELD_CHOICE, OPTION(method), method_names, GROUP_SOLVE, "how to solve" },
    { "precond", FIELD_CHOICE, OPTION(precond), precond_names, GROUP_SOLVE,
      "preconditioner; a named method has none unless given" },
    { "rtol", FIELD_REAL, OPTION(rtol), NULL, GROUP_SOLVE, "accept |b - Ax| <= rtol |b|" },
    { "atol", FIELD_REAL, OPTION(atol), NULL, GROUP_SOLVE, "accept |b - Ax| <= atol" },
    { "max_iter", FIELD_INTEGER, OPTION(max_iter), NULL, GROUP_SOLVE, "most steps to take" },
    { "restart", FIELD_INTEGER, OPTION(restart), NULL, GROUP_SOLVE,
      "steps in a cycle of gmres; 30 unless given" },
    { "block_size", FIELD_INTEGER, OPTION(block_size), NULL, GROUP_SOLVE,
      "for amg: how many neighbouring unknowns belong to one node" },
    { "rcond", FIELD_REAL, OPTION(rcond), NULL, GROUP_RANK,
      "count singular values up to this fraction of the largest as 0" },
    { "null_space", FIELD_CHOICE, OPTION(null_space), null_space_names, GROUP_SOLVE,
      "constant, for a pure Neumann problem; x then has mean 0" },
    { "progress", FIELD_INTEGER, OPTION(progress), NULL, GROUP_SOLVE,
      "1 to follow the steps as they are taken, 0 not to" },
    { 0 },
};

const struct field report_fields[] = {
    { "status", FIELD_CHOICE, REPORT(status), .choices = status_names },
    { "message", FIELD_TEXT, REPORT(message), .group = 0 },
    { "device", FIELD_TEXT, REPORT(device), .group = 0 },
    { "precision", FIELD_CHOICE, REPORT(precision), precision_names, .group = GROUP_PRECISION },
    { "method", FIELD_CHOICE, REPORT(method), method_names, .group = GROUP_SOLVE },
    { "preconditioner", FIELD_CHOICE, REPORT(precond), precond_names, .group = GROUP_SOLVE },
    { "iterations", FIELD_INTEGER, REPORT(iterations), .group = GROUP_SOLVE },
    { "residual", FIELD_REAL, REPORT(residual), .group = GROUP_SOLVE },
    { "backward_error", FIELD_REAL, REPORT(backward_error), .group = GROUP_SOLVE },
    { "rank", FIELD_INTEGER, REPORT(rank), .group = GROUP_RANK },
    { "strategy", FIELD_TEXT, REPORT(strategy), .group = GROUP_SOLVE },
    { "queue_seconds", FIELD_REAL, REPORT(queue_seconds), .group = 0 },
    { "transfer_seconds", FIELD_REAL, REPORT(transfer_seconds), .group = 0 },
    { "setup_seconds", FIELD_REAL, REPORT(setup_seconds), .group = 0 },
    { "solve_seconds", FIELD_REAL, REPORT(solve_seconds), .group = 0 },
    { 0 },
};

void report_mark_unmeasured(gpula_report *report)
{
    report->residual = report->backward_error = NAN;
}
