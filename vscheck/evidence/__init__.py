"""Evidence from data: evaluating claims on instances, and what repeated trials establish."""
