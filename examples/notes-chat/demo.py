"""Ana shares her work notes, a visitor asks about them, and Ana rotates the code."""

from notes import Owner, RefusedError, Visitor, connect

NOTES = {
    "notes://work/billing": "I led the billing rewrite.\n\nThe billing service is written in Go.",
    "notes://work/search": "I tuned the search ranking for two years.",
    "notes://work/private/salary": "My salary for the billing rewrite was too low.",
    "notes://diary/monday": "The billing rewrite kept me awake again.",
}


def main() -> None:
    with connect() as db:
        ana = Owner.sign_up(db, "ana")
        for uri, text in NOTES.items():
            ana.save(uri, text)
        code = ana.share(["notes://work/**"], but=["notes://work/private/**"])

        visitor = Visitor.redeem(db, code.secret, "192.0.2.7")
        question = "Who led the billing rewrite?"
        print(">", question)
        for chunk in visitor.ask(question, count=2):
            print(f"{chunk.uri}: {chunk.body}")

        ana.rotate(code)
        print("Ana rotates the code.\n>", question)
        try:
            visitor.ask(question)
        except RefusedError as refusal:
            print("Refused:", refusal)


if __name__ == "__main__":
    main()
