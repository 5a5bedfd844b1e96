"""The default's answers where its members have no cells to go by: for new entities, and forecasts."""
