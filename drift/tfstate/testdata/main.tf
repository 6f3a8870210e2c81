# The files beside this one come from OpenTofu. After `tofu init` and `tofu apply`:
#
#   tofu state pull > raw.json
#   tofu show -json > show.json
#   tofu state list > addresses.txt

resource "terraform_data" "exact" {
  input = { big = 9007199254740993, like = { type = "string", value = "v" } }
}

resource "terraform_data" "marked" {
  input = { list = ["plain", sensitive("long enough to follow")], pin = sensitive(1234) }
}

resource "terraform_data" "keyed" {
  for_each = toset(["", "7", "%%{if}", "tab\there", "größe"])
}

module "site" {
  source   = "./site"
  for_each = toset(["a\"].$${b}"])
  parent   = terraform_data.exact.id
}
