"""The default model: several models, pooled and corrected as cells hidden from them advise."""
