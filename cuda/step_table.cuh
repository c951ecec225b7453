/* One type's steps as kernels; see steps.cu. Included by each_type.h. */
STEPS(DESCRIBE_STEP)

static const step_launcher FN(launchers)[LA_STEP_COUNT] = { STEPS(TABLE_ROW) };
