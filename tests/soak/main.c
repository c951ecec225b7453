/* soak [CLIENTS REQUESTS SECONDS [DAEMON-OPTION]...]
 *
 * Starts a daemon, and has clients send it a mix of requests until either bound is reached, while
 * rogues come and are killed. Every answer must be right, none may be lost, and the daemon's memory
 * must be flat. With no arguments it is brief, as a test. */
#include "tests/soak/soak.h"

#include "tests/support/daemon.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_CLIENTS = 256, ROGUES = 3, STAGES = 10, PATIENCE_SECONDS = 120 };

/* Shorter runs end before the allocators have settled. */
#define REQUESTS_TO_JUDGE_MEMORY 100000

static int clients = 8;
static double requests = 5000, seconds = 60;
static const char *const *arguments = ARGUMENTS("--device", "cpu", "--device", "cpu");

struct soak {
    struct test_daemon gpulad;
    struct client own;
    pid_t clients[MAX_CLIENTS], rogues[ROGUES];
    long rogue_count;
    double least_host[STAGES], least_device[STAGES]; /* bytes; a leak would raise these floors */
};

static pid_t spawn(const struct soak *s, void (*run)(struct client *), uint64_t seed)
{
    struct client c = { s->own.socket, NULL, gpula_default_options(), seed, s->own.progress };
    pid_t pid = fork();

    assert_true(pid >= 0);
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        run(&c);
        _exit(0);
    }
    return pid;
}

static void kill_rogue(pid_t pid)
{
    if (!pid)
        return;
    kill(pid, SIGKILL);
    assert_int_equal(test_daemon_wait(pid), 128 + SIGKILL);
}

static double figure(struct soak *s, gpula_op op, const char *column)
{
    gpula_table *table = NULL;
    double sum = 0;

    assert_int_equal(gpula_query(s->own.g, op, &table), 0);
    for (size_t row = 0; row < gpula_table_rows(table); row++)
        sum += gpula_table_number(table, row, column);
    gpula_table_free(table);
    return sum;
}

/* Resident, and leaving out the clients' buffers. */
static double host_bytes(pid_t pid)
{
    char path[32], line[256];
    double kibibytes = 0;
    FILE *file;

    snprintf(path, sizeof path, "/proc/%d/status", pid);
    file = fopen(path, "r");
    assert_non_null(file);
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "VmRSS:", 6) == 0)
            kibibytes += strtod(line + 6, NULL);
        else if (strncmp(line, "RssShmem:", 9) == 0)
            kibibytes -= strtod(line + 9, NULL);
    fclose(file);
    return kibibytes * KIB;
}

static void lower(double *least, double value)
{
    *least = *least ? MIN(*least, value) : value;
}

static void watch(struct soak *s, double began)
{
    const struct progress *progress = s->own.progress;
    double done;

    while ((done = MAX((double)progress->checked / requests, (now_seconds() - began) / seconds)) <
           1) {
        pid_t *rogue = &s->rogues[pick(&s->own, ROGUES)];

        kill_rogue(*rogue);
        *rogue = spawn(s, rogue_run, (uint64_t)s->rogue_count++);
        usleep(1000 * (useconds_t)pick(&s->own, 100));
        assert_int_equal(waitpid(-1, NULL, WNOHANG), 0); /* no client or daemon has given up */
        lower(&s->least_host[(int)(done * STAGES)], host_bytes(s->gpulad.pid));
        lower(&s->least_device[(int)(done * STAGES)], figure(s, GPULA_OP_DEVICES, "memory_used"));
    }
}

static void await_rest(struct soak *s, size_t descriptors)
{
    gpula_array solver = gpula_named("solver"), sparse = gpula_named("sparse");

    assert_int_equal(gpula_rm(s->own.g, &solver) || gpula_rm(s->own.g, &sparse), 0);
    while (figure(s, GPULA_OP_STATUS, "connections") > 1 || figure(s, GPULA_OP_STATUS, "objects") ||
           figure(s, GPULA_OP_DEVICES, "memory_used") || figure(s, GPULA_OP_USERS, "jobs") ||
           figure(s, GPULA_OP_USERS, "buffer_memory") ||
           test_daemon_descriptors(&s->gpulad) != descriptors)
        usleep(10000);
}

static void report(const struct soak *s, double elapsed)
{
    struct rusage used;

    getrusage(RUSAGE_CHILDREN, &used);
    print_message("%ld requests from %d clients in %.0f s, with %ld rogues; %ld s of CPU time\n",
                  s->own.progress->checked, clients, elapsed, s->rogue_count,
                  used.ru_utime.tv_sec + used.ru_stime.tv_sec);
    print_message("least MiB in each tenth, host/device:");
    for (int i = 0; i < STAGES; i++)
        print_message(" %.0f/%.1f", s->least_host[i] / MIB, s->least_device[i] / MIB);
    print_message("\n");
}

static void every_answer_is_right_and_nothing_is_left(void **state)
{
    struct progress *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    static struct soak s;
    size_t descriptors;
    double began;

    (void)state;
    alarm((unsigned)seconds + PATIENCE_SECONDS); /* a lost answer leaves its client waiting */
    test_daemon_start(&s.gpulad, arguments);
    s.own = (struct client){ s.gpulad.socket, NULL, gpula_default_options(), 0, progress };
    client_prepare(&s.own);
    descriptors = test_daemon_descriptors(&s.gpulad);
    began = now_seconds();
    for (int i = 0; i < clients; i++)
        s.clients[i] = spawn(&s, client_run, (uint64_t)i + 1);
    watch(&s, began);

    progress->stop = true;
    for (int i = 0; i < ROGUES; i++)
        kill_rogue(s.rogues[i]);
    for (int i = 0; i < clients; i++)
        assert_int_equal(test_daemon_wait(s.clients[i]), 0);
    assert_int_equal(progress->checked, progress->begun);
    await_rest(&s, descriptors);
    gpula_close(s.own.g);
    test_daemon_stop(&s.gpulad);
    report(&s, now_seconds() - began);
    if (progress->checked >= REQUESTS_TO_JUDGE_MEMORY)
        assert_at_most(s.least_host[STAGES - 1], s.least_host[STAGES / 2] * 1.05 + 32.0 * MIB);
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_answer_is_right_and_nothing_is_left),
    };

    if (argc > 3) {
        clients = (int)strtol(argv[1], NULL, 10);
        requests = strtod(argv[2], NULL);
        seconds = strtod(argv[3], NULL);
        arguments = (const char *const *)argv + 4;
    }
    if (argc == 2 || argc == 3 || clients < 1 || clients > MAX_CLIENTS ||
        !(requests > 0 && seconds > 0 && seconds < 1e9)) {
        fputs("usage: soak [CLIENTS REQUESTS SECONDS [DAEMON-OPTION]...]\n", stderr);
        return 2;
    }
    return cmocka_run_group_tests_name("soak", tests, NULL, NULL);
}
