// Package access decides what a token may do. The API and the dashboard both use it.
package access

import (
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/state"
)

// Permission is what a role grants. The zero value is granted to nobody.
type Permission string

// The permissions.
const (
	CatalogRead     Permission = "catalog:read"
	DataRead        Permission = "data:read"
	DataWrite       Permission = "data:write"
	CatalogWrite    Permission = "catalog:write"
	ApplyWrite      Permission = "apply:write"
	SecretsRead     Permission = "secrets:read"
	SecretsWrite    Permission = "secrets:write"
	SecretsSetValue Permission = "secrets:set-value"
	TokensManage    Permission = "tokens:manage"
)

var (
	viewer = []Permission{CatalogRead, DataRead}
	member = append(slices.Clip(viewer), DataWrite)
	admin  = append(slices.Clip(member), CatalogWrite, ApplyWrite, SecretsRead, SecretsWrite, SecretsSetValue,
		TokensManage)

	roles = map[string][]Permission{"viewer": viewer, "member": member, "admin": admin, "owner": admin}
)

// Require refuses a token whose role lacks the permission.
func Require(token *state.Token, needed Permission) error {
	if !slices.Contains(roles[token.Role], needed) {
		return kinds.Refuse(kinds.Forbidden,
			"this needs the permission %s, which the role %s lacks", needed, token.Role)
	}
	return nil
}

// MayWrite refuses a plan-only token.
func MayWrite(token *state.Token) error {
	if token.PlanOnly {
		return kinds.Refuse(kinds.Forbidden, "this token may only read and plan")
	}
	return nil
}

// WholeProject is passed to MayEnter for a request that affects every environment.
const WholeProject = ""

// MayEnter refuses a token that is restricted to another environment.
func MayEnter(token *state.Token, env string) error {
	if token.OnlyEnv != "" && token.OnlyEnv != env {
		return kinds.Refuse(kinds.Forbidden, "this token is only for environment %s", words.Quote(token.OnlyEnv))
	}
	return nil
}
