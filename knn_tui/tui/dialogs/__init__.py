"""Dialogs. Data reaches them as `Content`, never as markup."""
