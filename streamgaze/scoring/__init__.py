"""How well detectors agree with coders: the measures, the coders' codes, and plots."""
