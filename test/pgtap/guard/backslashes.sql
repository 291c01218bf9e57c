-- A literal that was read with other escapes outlives its plan, and must not sway a decision.
SELECT no_plan();

CREATE FUNCTION has_digit(words text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN words ~ '\d';
END
$$;
CREATE FUNCTION is_blank(words text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN words = '';
END
$$;
CREATE FUNCTION deny_digits(actor wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE WHEN payload = '{}' THEN wicket.allow('empty')
                WHEN public.has_digit(payload ->> 'words') THEN wicket.deny('digit')
                ELSE wicket.allow('clean') END;
END
$$;
SELECT wicket.define_action('say', 'deny_digits') \gset
SET escape_string_warning = off;

SET standard_conforming_strings = off;
SET ROLE wicket_client;
SELECT is_blank('') \gset
RESET ROLE;
RESET standard_conforming_strings;
SELECT is((wicket.guard_decide('say', '{}')).reason, 'empty', 'a function with no backslash does no harm');

SET standard_conforming_strings = off;
SET ROLE wicket_client;
SELECT has_digit('1') \gset
RESET ROLE;
RESET standard_conforming_strings;
SELECT is(effect || ' ' || reason, 'deny guard_failure', 'one with a backslash ends the session''s decisions')
FROM wicket.guard_decide('say', '{"words": "1"}');

SELECT * FROM finish();
