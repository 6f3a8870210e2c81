variable "parent" {}

resource "terraform_data" "leaf" {
  count = 1
  input = var.parent
}
