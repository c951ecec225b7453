/* Runs a solver's passes without the GPU ever waiting for the host.
 *
 * The host never asks whether the loop has stopped. It stays a little ahead, and a pass that comes
 * too late does nothing but leave a notice. Short solves are launched directly, since they would
 * be over before a graph was built; longer ones replay a graph, two launches in flight. */
#include "cuda/backend.h"

enum { DIRECT_PASSES = 8, MAX_GRAPH_PASSES = 16 };

/* Long enough to hide a launch, short enough that little is wasted after the last pass. */
#define GRAPH_SECONDS 120e-6

static void enqueue(const struct la_loop *loop, int64_t passes)
{
    for (int64_t i = 0; i < passes; i++)
        loop->pass(loop->context);
}

/* Only a graph of the same shape can be updated, and the count of nodes nearly always tells. */
static void adopt(struct cuda_queue *q, cudaGraph_t graph)
{
    cudaGraphExecUpdateResultInfo outcome;
    size_t nodes = 0;

    CUDA_OK(q, cudaGraphGetNodes(graph, NULL, &nodes));
    if (q->graph && nodes == q->graph_nodes && !cudaGraphExecUpdate(q->graph, graph, &outcome))
        return;
    cudaGetLastError();
    if (q->graph)
        cudaGraphExecDestroy(q->graph);
    q->graph = NULL;
    q->graph_nodes = nodes;
    CUDA_OK(q, cudaGraphInstantiate(&q->graph, graph, 0));
}

/* False with the queue sound: another thread waited for the whole device, which spoils a recording.
 */
static bool record_graph(struct cuda_queue *q, const struct la_loop *loop, int64_t passes)
{
    cudaGraph_t graph = NULL;
    cudaError_t result;

    if (!CUDA_OK(q, cudaStreamBeginCapture(q->stream, cudaStreamCaptureModeThreadLocal)))
        return false;
    enqueue(loop, passes);
    result = cudaStreamEndCapture(q->stream, &graph);
    if (result == cudaErrorStreamCaptureInvalidated) {
        cudaGetLastError();
        q->base.error.status = 0;
        return false;
    }
    if (cuda_check(q, result, "cudaStreamEndCapture"))
        adopt(q, graph);
    if (graph)
        cudaGraphDestroy(graph);
    return !la_status(&q->base);
}

static int replay(struct cuda_queue *q, const struct la_loop *loop, int64_t passes,
                  int64_t per_graph)
{
    for (int64_t i = 0; i * per_graph < passes && !q->notices->halted; i++) {
        int interruption = loop->look_in(loop->watcher);

        if (interruption)
            return interruption;
        if (!CUDA_OK(q, cudaGraphLaunch(q->graph, q->stream)) ||
            !CUDA_OK(q, cudaEventRecord(q->events[i % 2], q->stream)) ||
            (i && !CUDA_OK(q, cudaEventSynchronize(q->events[(i - 1) % 2]))))
            break;
    }
    return 0;
}

int cuda_repeat(struct la_queue *base, const struct la_loop *loop)
{
    struct cuda_queue *q = cuda_queue(base);
    double began = now_seconds(), pass_seconds;
    int64_t left = loop->passes, per_graph;
    int interruption = loop->look_in(loop->watcher);

    if (interruption)
        return interruption;
    q->notices->halted = 0;
    enqueue(loop, MIN(left, DIRECT_PASSES));
    left -= DIRECT_PASSES;
    if (left <= 0 || la_wait(base) || q->notices->halted)
        return 0;

    pass_seconds = (now_seconds() - began) / DIRECT_PASSES;
    per_graph = (int64_t)fmin(ceil(GRAPH_SECONDS / pass_seconds), MAX_GRAPH_PASSES);
    do {
        enqueue(loop, MIN(left, DIRECT_PASSES)); /* work for the GPU while the graph is recorded */
        left -= DIRECT_PASSES;
        if (left <= 0 || la_status(base))
            return 0;
    } while (!record_graph(q, loop, per_graph));
    return replay(q, loop, left, per_graph);
}
