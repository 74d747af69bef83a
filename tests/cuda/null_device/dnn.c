// cuDNN, for the recurrent encoders and reductions. A query for a size must write its answer.

#include "device.h"

typedef const void *P;

size_t cudnnGetVersion(void) { return 91400; }
const char *cudnnGetErrorString(int status) { return "CUDNN_STATUS_BAD_PARAM"; }
int cudnnCreate(void **handle) { return *handle = new_handle(), SUCCESS; }
int cudnnRNNForward(void) { return launch(0, 0); }
int cudnnReduceTensor(void) { return launch(0, 0); }
int cudnnSoftmaxForward(void) { return launch(0, 0); }
int cudnnDropoutGetStatesSize(P handle, size_t *size) { return *size = 256, SUCCESS; }
int cudnnGetReductionIndicesSize(P a, P b, P c, P d, size_t *size) { return *size = 0, SUCCESS; }
int cudnnGetReductionWorkspaceSize(P a, P b, P c, P d, size_t *size) { return *size = 0, SUCCESS; }

int cudnnGetRNNTempSpaceSizes(P handle, P network, int mode, P x, size_t *work, size_t *reserve) {
    return *work = 256, *reserve = 0, SUCCESS;
}

// Every matrix and bias is said to be one number, at the start of the space for weights.
int cudnnGetRNNWeightParams(P handle, P network, int layer, size_t size, P space, int gate,
                            P matrix_shape, P *matrix, P bias_shape, P *bias) {
    if (matrix) *matrix = space;
    if (bias) *bias = space;
    return SUCCESS;
}

int cudnnGetTensorNdDescriptor(P shape, int most, int *type, int *rank, int *sizes, int *strides) {
    for (int axis = 0; axis < most; axis++) sizes[axis] = strides[axis] = 1;
    return *type = 0, *rank = most, SUCCESS;
}
