// cuBLAS. A product is one launch. Each function takes its arguments up to the last that it reads.

#include "device.h"

typedef const void *P;
#define PRODUCT P handle, int trans_a, int trans_b, int m, int n, int k, P alpha

static int product(P a, P b, P c) { return launch((P[]){a, b, c}, 3); }

int cublasCreate_v2(void **handle) { return *handle = new_handle(), SUCCESS; }
int cublasGetMathMode(P handle, int *mode) { return *mode = 0, SUCCESS; }
int cublasSgeam(void) { return launch(0, 0); }
int cublasScopy_v2(void) { return launch(0, 0); }
int cublasSgemmBatched(void) { return launch(0, 0); }
int cublasGemmBatchedEx(void) { return launch(0, 0); }
const char *cublasGetStatusName(int status) { return "CUBLAS_STATUS_INVALID_VALUE"; }
const char *cublasGetStatusString(int status) { return "an unsupported value"; }

int cublasSgemm_v2(PRODUCT, P a, int lda, P b, int ldb, P beta, P c) { return product(a, b, c); }

int cublasGemmEx(PRODUCT, P a, int a_type, int lda, P b, int b_type, int ldb, P beta, P c) {
    return product(a, b, c);
}

int cublasSgemmStridedBatched(PRODUCT, P a, int lda, int64_t a_stride, P b, int ldb,
                              int64_t b_stride, P beta, P c) {
    return product(a, b, c);
}

int cublasGemmStridedBatchedEx(PRODUCT, P a, int a_type, int lda, int64_t a_stride, P b, int b_type,
                               int ldb, int64_t b_stride, P beta, P c) {
    return product(a, b, c);
}
