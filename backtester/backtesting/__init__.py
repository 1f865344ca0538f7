"""The line put together: one strategy's scores, through a policy, into the books."""
