"""The release gate: a policy, the evidence and reviews that it asks for, and one answer."""
