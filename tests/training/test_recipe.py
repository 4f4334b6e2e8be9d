from iriskit.training.recipe import loss_terms


def test_losses_are_named_in_any_case_and_order():
    assert loss_terms("s + db+B") == ("Db", "B", "S")
