"""A folder that a crawler writes into, as a Source."""
