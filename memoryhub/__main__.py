from memoryhub.cli import main

main(prog_name="memoryhub")
