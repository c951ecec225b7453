/* A first solve:  cc solve.c $(pkg-config --cflags --libs gpulaclient) */
#include <gpula.h>
#include <stdio.h>

int main(void)
{
    double matrix[] = { 2, -1, 0, -1, 2, -1, 0, -1, 2 }, rhs[] = { 0, 0, 4 }, solution[3];
    gpula_array a = gpula_matrix(GPULA_F64, GPULA_ROW_MAJOR, 3, 3, matrix);
    gpula_array b = gpula_vector(GPULA_F64, 3, rhs), x = gpula_vector(GPULA_F64, 3, solution);
    gpula *g;
    int failed = gpula_connect(NULL, &g) || gpula_solve(g, &a, &b, &x, NULL, NULL);

    if (failed)
        fprintf(stderr, "%s\n", gpula_message(g));
    else
        printf("x = %g %g %g\n", solution[0], solution[1], solution[2]);
    gpula_close(g);
    return failed;
}
