"""The SAR paper's method: an SVM fused with kernel sparse representation."""
