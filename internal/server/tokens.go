package server

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/account"
)

func (s *Server) addTokens() {
	const tag = "Tokens"
	Register(s, Route{Method: http.MethodGet, Path: V1 + "/tokens", Access: Viewer, ID: "list-tokens", Tag: tag, Summary: "List your API tokens, or as an admin everyone's"}, s.listTokens)
	Register(s, Route{Method: http.MethodPost, Path: V1 + "/tokens", Access: Viewer, ID: "create-token", Tag: tag, Summary: "Make an API token", Status: http.StatusCreated}, s.createToken)
	Register(s, Route{Method: http.MethodDelete, Path: V1 + "/tokens/{id}", Access: Viewer, ID: "revoke-token", Tag: tag, Summary: "Revoke a token of yours, or as an admin anyone's"}, s.revokeToken)
}

// ownerInReach gives the user whose tokens a caller means. Only an admin may mean another, or with a blank name everyone.
func ownerInReach(ctx context.Context, named string) (string, error) {
	caller := CallerOf(ctx)
	if caller.Role == account.Admin {
		return named, nil
	}
	if named != "" && !strings.EqualFold(named, caller.Name) {
		return "", Require(ctx, Admin, "another user's token")
	}
	return caller.Name, nil
}

// refuseTokens keeps a token from outliving or outranking itself by way of another. An admin's could do so anyway, by adding a user.
func refuseTokens(ctx context.Context) error {
	if CallerOf(ctx).Via == account.ByToken {
		return Require(ctx, Admin, "making or revoking tokens with a token")
	}
	return nil
}

type tokenList struct {
	Tokens []account.Token `json:"tokens"`
}

func (s *Server) listTokens(ctx context.Context, in *struct {
	User string `query:"user"`
}) (*Reply[tokenList], error) {
	owner, err := ownerInReach(ctx, in.User)
	if err != nil {
		return nil, err
	}
	tokens, err := s.Accounts.Tokens(ctx, owner)
	return reply(tokenList{orEmpty(tokens)}, err)
}

type newToken struct {
	Name    string       `json:"name" doc:"What it is for"`
	User    string       `json:"user,omitempty" doc:"Its owner, if not you"`
	Role    account.Role `json:"role,omitempty" enum:"viewer,runner,editor,admin" doc:"The owner's by default, and never a higher one"`
	Expires time.Time    `json:"expires,omitzero" required:"false" doc:"Never by default"`
}

func (s *Server) createToken(ctx context.Context, in *struct{ Body newToken }) (*Reply[account.IssuedToken], error) {
	owner, err := ownerInReach(ctx, in.Body.User)
	if err = cmp.Or(refuseTokens(ctx), err); err != nil {
		return nil, err
	}
	issued, err := s.Accounts.NewToken(ctx, account.Token{Name: in.Body.Name, User: cmp.Or(owner, CallerOf(ctx).Name), Role: in.Body.Role, Expires: in.Body.Expires})
	if err == nil {
		Note(ctx, "%s", issued.Describe())
	}
	return reply(issued, err)
}

func (s *Server) revokeToken(ctx context.Context, in *struct {
	ID int64 `path:"id"`
}) (*struct{}, error) {
	owner, err := ownerInReach(ctx, "")
	if err = cmp.Or(refuseTokens(ctx), err); err != nil {
		return nil, err
	}
	token, err := s.Accounts.Revoke(ctx, in.ID, owner)
	if err == nil {
		Note(ctx, "%s", token.Describe())
	}
	return nil, err
}
