"""Ways of not simulating each work-group. All give exactly what the plain way gives, whatever disturbs them."""
