-- Whether a text names this test. The whole id of a test that has failed takes no longer ids. A null text passes all.
create macro internal.is_test(test, text) as
text is null or if(
    exists (from internal.failed_tests where plain_id = internal.plain(text)),
    internal.plain(test) = internal.plain(text),
    internal.is_named(test, text)
);
