"""What users do with a model: one file for each verb."""
