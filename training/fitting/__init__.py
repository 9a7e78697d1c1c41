"""Model fitting: estimators, calibration and worker processes."""
