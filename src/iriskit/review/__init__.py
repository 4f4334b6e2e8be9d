"""`iriskit review`: a local web app to see, accept and correct results."""
