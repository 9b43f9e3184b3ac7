workspace(name = "floe")

load("//third_party:installed_packages.bzl", "installed_packages")
load("//third_party:offline_rules.bzl", "offline_rules")

offline_rules()

installed_packages()
