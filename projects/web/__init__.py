"""What pages and the API share: middleware, forms, template tags and the rows that they draw."""
