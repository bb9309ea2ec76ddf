"""What each agent runtime loads into its prompt. Nothing else knows a cap or a search order."""
