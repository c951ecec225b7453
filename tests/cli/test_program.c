/* The real gpula-client, against a real daemon. */
#include "tests/cli/scratch.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define ARRAY "%%MatrixMarket matrix array real general\n"
#define COORDINATE "%%MatrixMarket matrix coordinate real "
#define VALUES(...) \
    (double complex[]){ __VA_ARGS__ }, ARRAY_LEN(((double complex[]){ __VA_ARGS__ }))

static const double complex t10_solution[] = { 5, 9, 12, 14, 15, 15, 14, 12, 9, 5 };

/* The tridiagonal matrix (-1, 2, -1), on which CG takes n / 2 steps. */
static void write_laplacian(const char *path, int n)
{
    FILE *file = fopen(path, "w");

    assert_non_null(file);
    fprintf(file, "%ssymmetric\n%d %d %d\n1 1 2\n", COORDINATE, n, n, 2 * n - 1);
    for (int i = 2; i <= n; i++)
        fprintf(file, "%d %d -1\n%d %d 2\n", i, i - 1, i, i);
    assert_int_equal(fclose(file), 0);
}

static int setup(void **state)
{
    if (scratch_enter_with_daemon(state))
        return -1;
    write_laplacian("t10.mtx", 10);
    write_text("a.mtx", ARRAY "2 2\n2\n0\n1\n1\n");
    write_text("b.mtx", ARRAY "2 1\n3\n1\n");
    write_text("sparse_b.mtx", COORDINATE "general\n2 1 1\n1 1 4\n");
    write_text("vector.mtx", "%%MatrixMarket vector array real general\n2\n3\n1\n");
    write_text("singular.mtx", ARRAY "2 2\n1\n2\n2\n4\n");
    write_text("nan.mtx", ARRAY "1 1\nnan\n");
    write_text("huge.mtx", ARRAY "1 1\n1e300\n");
    write_text("complex.mtx", "%%MatrixMarket matrix array complex general\n1 1\n0 2\n");
    write_text("vast.mtx", COORDINATE "general\n2000000000 2000000000 1\n7 7 1\n");
    return 0;
}

static void results_have_the_right_values_type_and_dimensions(void **state)
{
    static const struct {
        const char *arguments;
        gpula_type type;
        int dimensions, count;
        double complex values[4];
    } cases[] = {
        { "solve a.mtx b.mtx", GPULA_F64, 2, 2, { 1, 1 } },
        { "solve a.mtx vector.npy", GPULA_F64, 1, 2, { 1, 1 } },
        { "solve a.mtx", GPULA_F64, 1, 2, { 0, 1 } },
        { "solve a.mtx sparse_b.mtx", GPULA_F64, 2, 2, { 2, 0 } },
        { "solve - b.mtx <a.mtx", GPULA_F64, 2, 2, { 1, 1 } },
        { "solve --type f32 a.mtx", GPULA_F32, 1, 2, { 0, 1 } },
        { "solve a.mtx --transpose-a transpose b.mtx", GPULA_F64, 2, 2, { 1.5, -0.5 } },
        { "solve complex.mtx", GPULA_C128, 1, 1, { -0.5 * I } },
        { "matmul a.mtx a.mtx", GPULA_F64, 2, 4, { 4, 0, 3, 1 } },
        { "matmul a.mtx vector.npy --alpha -2.5", GPULA_F64, 1, 2, { -17.5, -2.5 } },
        { "matmul a.mtx b.mtx --alpha 1+2j", GPULA_C128, 2, 2, { 7 + 14 * I, 1 + 2 * I } },
        { "matmul a.mtx b.mtx --alpha=-1e+0j", GPULA_C128, 2, 2, { -7 * I, -I } },
        { "matmul a.mtx b.mtx --c b.mtx --beta 2", GPULA_F64, 2, 2, { 13, 3 } },
        { "matmul single.npy single.npy --alpha 2", GPULA_F32, 2, 4, { 8, 0, 6, 2 } },
        { "matmul single.npy b.mtx", GPULA_F64, 2, 2, { 7, 1 } },
        { "add a.mtx a.mtx --beta -3", GPULA_F64, 2, 4, { -4, 0, -2, -2 } },
        { "scale vector.npy -.5", GPULA_F64, 1, 2, { -1.5, -0.5 } },
        { "scale sparse_b.mtx -2j", GPULA_C128, 2, 2, { -8 * I, 0 } },
        { "transpose single.npy", GPULA_F32, 2, 4, { 2, 1, 0, 1 } },
        { "adjoint complex.mtx", GPULA_C128, 2, 1, { -2 * I } },
        { "remap a.mtx -1 1 --from-high 4", GPULA_F64, 2, 4, { 0, -1, -0.5, -0.5 } },
        { "dot vector.npy b.mtx", GPULA_F64, 0, 1, { 10 } },
        { "norm a.mtx --ord max", GPULA_F64, 0, 1, { 3 } },
        { "trace t10.mtx", GPULA_F64, 0, 1, { 20 } },
        { "inv a.mtx", GPULA_F64, 2, 4, { 0.5, 0, -0.5, 1 } },
        { "det t10.mtx", GPULA_F64, 0, 1, { 11 } },
        { "svd singular.mtx", GPULA_F64, 1, 2, { 5, 0 } },
        { "eigh singular.mtx", GPULA_F64, 1, 2, { 0, 5 } },
        { "lstsq singular.mtx vector.npy", GPULA_F64, 1, 2, { 0.2, 0.4 } },
    };

    (void)state;
    assert_exit(client("convert vector.mtx vector.npy"), 0);
    assert_exit(client("convert a.mtx single.npy --type f32"), 0);
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct matrix m;

        assert_exit(client("%s -o out.npy", cases[i].arguments), 0);
        assert_values("out.npy", cases[i].values, cases[i].count, 1e-12);
        m = load("out.npy");
        assert_int_equal(m.array.type, cases[i].type);
        assert_int_equal(m.dimensions, cases[i].dimensions);
        matrix_fini(&m);
    }
}

static void a_named_solver_is_updated_and_a_matrix_diagnosed(void **state)
{
    const struct run *run;

    (void)state;
    assert_exit(client("solver t10.mtx @kept"), 0);
    assert_exit(client("update @kept t10.mtx @kept"), 0);
    assert_exit(client("solve @kept -o x.npy"), 0);
    assert_values("x.npy", t10_solution, 10, 1e-9);
    assert_exit(client("rm @kept"), 0);

    assert_exit(run = client("diagnose t10.mtx --json"), 0);
    assert_string_equal(text_of(run, "method"), "direct");
    assert_contains(text_of(client("info t10.mtx --json"), "strategy"),
                    "positive diagonal; direct");
    assert_exit(run = client("--socket nowhere info t10.mtx --json"), 0);
    assert_string_equal(text_of(run, "diagonal"), "positive");
}

static void a_solve_reports(void **state)
{
    const struct run *run = client("--json solve t10.mtx --method cg --precond jacobi -o x.mtx.gz");

    (void)state;
    assert_exit(run, 0);
    assert_string_equal(text_of(run, "status"), "ok");
    assert_string_equal(text_of(run, "method"), "cg");
    assert_string_equal(text_of(run, "preconditioner"), "jacobi");
    assert_string_equal(text_of(run, "device"), first_device());
    assert_in_range(number_of(run, "iterations"), 5, 10);
    assert_at_most(number_of(run, "residual"), 1e-8);
    assert_values("x.mtx.gz", t10_solution, 10, 1e-9);

    run = client("solve t10.mtx");
    assert_exit(run, 0);
    assert_memory_equal(run->out, "status ", 7);
    assert_string_equal(run->err, "");
}

static void exit_1_keeps_the_last_x(void **state)
{
    const struct run *run = client("solve t10.mtx --method cg --max-iter 2 -o last.npy --json");

    (void)state;
    assert_exit(run, 1);
    assert_string_equal(text_of(run, "status"), "max_iterations");
    assert_at_most(fabs(number_of(run, "residual") - 1.549), 1e-3);
    assert_values("last.npy", VALUES(5, 9, 9, 9, 9, 9, 9, 9, 9, 5), 1e-12);
    assert_exit(client("solve t10.mtx --method cg --x0 last.npy -o last.npy"), 0);
    assert_values("last.npy", t10_solution, 10, 1e-6);
    assert_exit(run = client("solve singular.mtx b.mtx"), 1);
    assert_contains(run->out, "singular");
}

static void each_failed_right_hand_side_is_shown(void **state)
{
    const char *status = NULL;
    const struct run *run;
    int index = 0;

    (void)state;
    write_text("two.mtx", COORDINATE "general\n10 2 1\n1 2 1\n");
    assert_exit(run = client("solve t10.mtx two.mtx --method cg --max-iter 2 --json"), 1);
    assert_int_equal(
        json_unpack(run->json, "{s[{si ss}!]}", "failures", "index", &index, "status", &status), 0);
    assert_int_equal(index, 1);
    assert_string_equal(status, "max_iterations");
    assert_exit(run = client("solve t10.mtx two.mtx --method cg --max-iter 2 --statuses s.npy"), 1);
    assert_contains(run->out, "1      max_iterations");
    assert_values("s.npy", VALUES(GPULA_OK, GPULA_MAX_ITERATIONS), 0);
}

static void results_without_a_file_are_printed(void **state)
{
    const struct run *run;

    (void)state;
    assert_string_equal(client("matmul a.mtx a.mtx")->out, "4 3\n0 1\n");
    assert_string_equal(client("matmul complex.mtx complex.mtx --alpha 1-0.5j")->out, "-4+2j\n");
    assert_string_equal(client("matmul a.mtx b.mtx -o -")->out, ARRAY "2 1\n7\n1\n");
    assert_contains(client("matmul a.mtx a.mtx --json")->out,
                    "\"values\": [[4.0, 3.0], [0.0, 1.0]]");
    assert_true(number_of(client("matmul b.mtx b.mtx --transpose-a transpose --json"), "value") ==
                10);
    assert_exit(run = client("matmul nan.mtx nan.mtx --json"), 0);
    assert_true(json_is_null(json_object_get(run->json, "value")));
}

static void named_objects_outlive_a_run(void **state)
{
    const struct run *run;

    (void)state;
    assert_exit(client("put t10.mtx @t10"), 0);
    assert_exit(client("solve @t10 -o @x"), 0);
    assert_exit(client("get @x -o x.npy"), 0);
    assert_values("x.npy", t10_solution, 10, 1e-9);
    assert_exit(client("matmul b.mtx b.mtx --transpose-a transpose -o @ten"), 0);
    assert_string_equal(client("matmul a.mtx b.mtx --alpha @ten")->out, "70\n10\n");
    assert_exit(client("get @t10 -o back.mtx"), 0);
    assert_true(number_of(client("info back.mtx --json"), "entries") == 28);
    assert_exit(client("generate tridiag-1k -o @tri"), 0);
    assert_string_equal(text_of(client("solve @tri -o x.npy --json"), "type"), "f32");
    assert_contains(client("list")->out, "t10");
    assert_int_equal(json_array_size(json_object_get(client("list --json")->json, "objects")), 4);
    assert_exit(run = client("rm @x @absent @t10 @ten @tri"), 2);
    assert_contains(run->err, "absent");
    assert_contains(client("list --json")->out, "\"objects\": []");
}

static void info_describes_the_expanded_matrix(void **state)
{
    const struct run *run = client("info t10.mtx --json --socket nobody.sock");

    (void)state;
    assert_exit(run, 0);
    assert_true(number_of(run, "entries") == 28 && number_of(run, "sum") == 2);
    assert_true(number_of(run, "shortest_row") == 2 && number_of(run, "longest_row") == 3);
    assert_at_most(fabs(number_of(run, "frobenius") - sqrt(58)), 1e-14);
    assert_string_equal(text_of(run, "symmetry"), "symmetric");
    assert_string_equal(text_of(run, "diagonal"), "positive");
    assert_string_equal(text_of(client("info a.mtx --json"), "symmetry"), "general");
    assert_true(number_of(client("info vast.mtx --json"), "diagonal_zeros") == 1999999999);
    assert_true(number_of(client("info huge.mtx --json"), "frobenius") == 1e300);
}

static void errors_have_an_exit_code_and_a_cause(void **state)
{
    static const struct {
        const char *arguments, *cause;
        int code;
    } cases[] = {
        { "", "give a command", 2 },
        { "slove a.mtx", "no command 'slove'; did you mean solve?", 2 },
        { "frobnicate", "see gpula-client --help", 2 },
        { "solve a.mtx --maxiter=5", "did you mean --max-iter?", 2 },
        { "solve a.mtx --preconditioner amg", "did you mean --precond?", 2 },
        { "--devcie cpu list", "did you mean --device?", 2 },
        { "solve absent.mtx --plot x.png", "must end with .svg", 2 },
        { "solve", "too few operands", 2 },
        { "solve a.mtx b.mtx b.mtx", "too many operands", 2 },
        { "solve a.mtx --alpha 2", "no option '--alpha'", 2 },
        { "info a.mtx -o x.npy", "no option '-o'", 2 },
        { "solve a.mtx --rtol 1e-3x", "--rtol cannot be '1e-3x'", 2 },
        { "solve a.mtx --rtol -1", "--rtol", 2 },
        { "solve a.mtx --rtol nan", "--rtol", 2 },
        { "solve a.mtx --max-iter 2.5", "--max-iter", 2 },
        { "solve a.mtx --max-iter 99999999999999999999", "--max-iter", 2 },
        { "solve a.mtx --method magic", "it takes auto, cg", 2 },
        { "solve a.mtx -o ''", "empty", 2 },
        { "matmul a.mtx b.mtx --alpha 2,5", "alpha cannot be '2,5'", 2 },
        { "solve - -", "standard input", 2 },
        { "solve absent.mtx", "absent.mtx: No such file", 2 },
        { "solve .", "directory", 2 },
        { "solve '\xff\"\n\x1b.mtx'", "?\"??.mtx", 2 },
        { "solve @absent", "absent", 2 },
        { "put a.mtx @", "name", 2 },
        { "put a.mtx a", "needs @name", 2 },
        { "solve t10.mtx b.mtx", "10", 2 },
        { "solve nan.mtx", "NaN", 2 },
        { "solve vast.mtx", "the limit is", 2 },
        { "convert vast.mtx vast.npy", "the limit is", 2 },
        { "convert t10.mtx t10.npy --max-bytes 799", "takes 800 bytes; the limit is 799", 2 },
        { "convert complex.mtx c.npy --type f64", "imaginary part", 2 },
        { "convert huge.mtx c.npy --type f32", "too large for f32", 2 },
        { "solve absent.mtx -o x.doc", "x.doc: unknown format", 2 },
        { "solve absent.mtx -o absent/x.npy", "absent/x.npy: cannot be written", 2 },
        { "solve a.mtx -o x.npy --residuals ./x.npy", "two outputs", 2 },
        { "solve a.mtx -o /dev/full", "No space", 2 },
        { "generate cube-3 -o a.npy", "poisson3d", 2 },
        { "solve a.mtx --socket nobody.sock", "nobody.sock", 3 },
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const struct run *run = client("%s", cases[i].arguments);

        assert_exit(run, cases[i].code);
        assert_contains(run->err, cases[i].cause);
        assert_string_equal(run->out, "");
        assert_exit(run = client("%s --json", cases[i].arguments), cases[i].code);
        assert_contains(text_of(run, "message"), cases[i].cause);
        assert_string_not_equal(text_of(run, "status"), "ok");
    }
    assert_int_equal(count_files(".gpula"), 0);
}

static void every_output_goes_to_an_npz(void **state)
{
    (void)state;
    assert_exit(client("solve a.mtx b.mtx -o all.npz"), 0);
    assert_values("all.npz:x", VALUES(1, 1), 1e-14);
    assert_values("all.npz:statuses", VALUES(0), 0);
    assert_exit(client("matmul a.mtx all.npz:x -o one.npz"), 0);
    assert_values("one.npz", VALUES(3, 1), 1e-14);
}

static void a_batch_is_refused_for_text_before_the_work(void **state)
{
    struct matrix batch = { gpula_matrix(GPULA_F64, GPULA_ROW_MAJOR, 1, 1, (double[]){ 2, 4 }),
                            .dimensions = 3 };
    const struct run *run;

    (void)state;
    batch.array.batch = 2;
    save("batch.npy", &batch);
    assert_exit(run = client("solve batch.npy -o x.mtx --socket nobody.sock"), 2);
    assert_contains(run->err, "cannot hold a batch of 2");
    assert_exit(client("trace batch.npy -o traces.csv"), 0);
    assert_values("traces.csv", VALUES(2, 4), 0);
}

static void plots_show_the_data_and_keep_names_as_text(void **state)
{
    const struct run *run;
    struct matrix history;

    (void)state;
    write_text("<&.mtx", COORDINATE "symmetric\n3 3 2\n1 1 0\n3 2 5\n");
    assert_exit(run = client("info '<&.mtx' --plot -"), 0);
    assert_contains(run->out, ">&#60;&#38;.mtx<");
    assert_contains(run->out, "d='M2 1.5h1\nM1 2.5h1\n'");

    run = client("solve t10.mtx --method cg --max-iter 2 --plot - --history history.npy");
    assert_exit(run, 1);
    assert_contains(run->out, "max_iterations after 2 steps");
    assert_contains(run->out, "points='0.0,190.0\n320.0,132.8\n640.0,153.9\n'"); /* 1, 2, 1.549 */
    history = load("history.npy");
    assert_int_equal(history.array.rows, 3);
    matrix_fini(&history);
}

static void every_command_has_help(void **state)
{
    static const char *const commands[] = { "solve",    "matmul", "put",     "get",
                                            "rm",       "list",   "status",  "devices",
                                            "shutdown", "info",   "convert", "generate" };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(commands); i++) {
        char example[64];

        snprintf(example, sizeof example, "Example:\n  gpula-client %s", commands[i]);
        assert_contains(client("%s --help", commands[i])->out, example);
        assert_contains(client("--help")->out, commands[i]);
    }
}

static void outputs_respect_links_modes_and_fifos(void **state)
{
    char text[128] = "";
    struct stat status;
    int fifo;

    (void)state;
    assert_int_equal(symlink("target.npy", "link.npy"), 0);
    assert_exit(client("convert a.mtx link.npy"), 0);
    assert_int_equal(chmod("target.npy", 0640), 0);
    assert_exit(client("convert b.mtx link.npy"), 0);
    assert_values("target.npy", VALUES(3, 1), 0);
    assert_true(!lstat("link.npy", &status) && S_ISLNK(status.st_mode));
    assert_true(!stat("link.npy", &status) && (status.st_mode & 0777) == 0640);

    assert_exit(client("solve a.mtx -o /dev/null"), 0);
    assert_string_equal(client("convert b.mtx /dev/stdout")->out, ARRAY "2 1\n3\n1\n");
    assert_int_equal(mkfifo("fifo", 0600), 0);
    assert_true((fifo = open("fifo", O_RDONLY | O_NONBLOCK)) >= 0);
    assert_exit(client("convert b.mtx fifo"), 0);
    assert_true(read(fifo, text, sizeof text - 1) > 0);
    assert_string_equal(text, ARRAY "2 1\n3\n1\n");
    close(fifo);
}

/* Past the limit on file size, a write kills the program or, if that signal is ignored, fails. */
static void a_failed_write_leaves_the_old_file(void **state)
{
    struct rlimit old, small;

    (void)state;
    assert_exit(client("convert b.mtx kept.npy"), 0);
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &old), 0);
    small = (struct rlimit){ 256 * KIB, old.rlim_max };
    for (int ignored = 0; ignored < 2; ignored++) {
        pid_t pid;

        signal(SIGXFSZ, ignored ? SIG_IGN : SIG_DFL);
        setrlimit(RLIMIT_FSIZE, &small);
        pid = client_start("generate dense-300 -o kept.npy");
        setrlimit(RLIMIT_FSIZE, &old);
        assert_exit(client_finish(pid), ignored ? 2 : 128 + SIGXFSZ);
        assert_values("kept.npy", VALUES(3, 1), 0);
        assert_int_equal(count_files(".gpula"), 0);
    }
}

static bool daemon_is_busy(void)
{
    return number_of(client("status --json"), "jobs") > 0;
}

static void ctrl_c_cancels_a_solve(void **state)
{
    json_t *report;
    pid_t pid;

    (void)state;
    write_laplacian("long.mtx", 500000);
    assert_exit(client("put long.mtx @long"), 0);
    pid = client_start("solve @long --method cg --max-iter 1000000 --timeout 60 --json >long.json");

    /* Once could be the request that describes the matrix. */
    for (int seen = 0, tries = 0; seen < 2 && tries < 1000; tries++)
        seen = daemon_is_busy() ? seen + 1 : 0;
    assert_int_equal(kill(pid, SIGINT), 0);
    assert_exit(client_finish(pid), 1);
    report = json_load_file("long.json", 0, NULL);
    assert_string_equal(text_of(&(struct run){ .json = report }, "status"), "cancelled");
    json_decref(report);
    assert_exit(client("rm @long"), 0);
}

static void a_terminal_shows_a_solve_as_it_goes(void **state)
{
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    char arguments[128], shown[4 * KIB] = "";
    size_t used = 0;
    ssize_t got;
    pid_t pid;

    (void)state;
    assert_true(terminal >= 0 && !unlockpt(terminal) && !setenv("TERM", "xterm", 1));
    write_laplacian("long.mtx", 500000);
    snprintf(arguments, sizeof arguments,
             "solve long.mtx --method cg --max-iter 1000000 --timeout 30 2>%s", ptsname(terminal));
    pid = client_start(arguments);
    while (!strstr(shown, ", residual ") && (got = read(terminal, shown + used, 100)) > 0)
        used = (used + (size_t)got) % (sizeof shown - 101);
    kill(pid, SIGINT);
    assert_exit(client_finish(pid), 1);
    assert_contains(shown, "] step ");
    close(terminal);
}

static void selftest_exits_with_0_only_if_every_row_passes(void **state)
{
    const struct run *run = client("selftest --json");

    (void)state;
    assert_exit(run, 0);
    assert_contains(run->out, "\"operation\": \"matmul\"");
    assert_contains(run->out, "\"result\": \"ok\"");
    run = client("selftest --timeout 1e-9");
    assert_exit(run, 1);
    assert_contains(run->out, "timed_out");
}

static void the_help_offers_only_types_that_are_accepted(void **state)
{
    const struct run *run = client("convert --help");

    (void)state;
    assert_contains(run->out, "c64");
    assert_null(strstr(run->out, "i32"));
    assert_exit(client("convert a.mtx a.npy --type i64"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_have_the_right_values_type_and_dimensions),
        cmocka_unit_test(selftest_exits_with_0_only_if_every_row_passes),
        cmocka_unit_test(the_help_offers_only_types_that_are_accepted),
        cmocka_unit_test(a_solve_reports),
        cmocka_unit_test(a_named_solver_is_updated_and_a_matrix_diagnosed),
        cmocka_unit_test(exit_1_keeps_the_last_x),
        cmocka_unit_test(each_failed_right_hand_side_is_shown),
        cmocka_unit_test(results_without_a_file_are_printed),
        cmocka_unit_test(named_objects_outlive_a_run),
        cmocka_unit_test(info_describes_the_expanded_matrix),
        cmocka_unit_test(errors_have_an_exit_code_and_a_cause),
        cmocka_unit_test(every_output_goes_to_an_npz),
        cmocka_unit_test(a_batch_is_refused_for_text_before_the_work),
        cmocka_unit_test(plots_show_the_data_and_keep_names_as_text),
        cmocka_unit_test(a_terminal_shows_a_solve_as_it_goes),
        cmocka_unit_test(every_command_has_help),
        cmocka_unit_test(outputs_respect_links_modes_and_fifos),
        cmocka_unit_test(a_failed_write_leaves_the_old_file),
        cmocka_unit_test(ctrl_c_cancels_a_solve),
    };

    return cmocka_run_group_tests(tests, setup, scratch_leave_with_daemon);
}
