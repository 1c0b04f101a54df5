"""Linear and logistic mixed models, as lme4 defines them (Bates et al., 2015)."""
