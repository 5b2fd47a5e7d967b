package server

import (
	"context"
	"net/http"
	"time"

	"github.com/millrace/millrace/internal/account"
)

func (s *Server) addUsers() {
	const tag, one = "Users", V1 + "/users/{name}"
	Register(s, Route{Method: http.MethodGet, Path: V1 + "/users", Access: Admin, ID: "list-users", Tag: tag, Summary: "List the users"}, s.listUsers)
	Register(s, Route{Method: http.MethodPost, Path: V1 + "/users", Access: Admin, ID: "add-user", Tag: tag, Summary: "Add a user", Status: http.StatusCreated}, s.addUser)
	Register(s, Route{Method: http.MethodPatch, Path: one, Access: Admin, ID: "change-user", Tag: tag, Summary: "Set a user's role or password"}, s.changeUser)
	Register(s, Route{Method: http.MethodDelete, Path: one, Access: Admin, ID: "remove-user", Tag: tag, Summary: "Remove a user, with their sessions and tokens"}, s.removeUser)
	Register(s, Route{Method: http.MethodPost, Path: one + "/link", Access: Admin, ID: "create-link", Tag: tag, Summary: "Make a link that signs a user in once", Status: http.StatusCreated}, s.createLink)
	Register(s, Route{Method: http.MethodGet, Path: V1 + "/audit", Access: Admin, ID: "list-audit", Tag: tag, Summary: "Read the audit log, newest first"}, s.listAudit)
}

type userList struct {
	Users []account.User `json:"users"`
}

func (s *Server) listUsers(ctx context.Context, _ *struct{}) (*Reply[userList], error) {
	users, err := s.Accounts.Users(ctx)
	return reply(userList{orEmpty(users)}, err)
}

type newUser struct {
	Name     string       `json:"name"`
	Password string       `json:"password"`
	Role     account.Role `json:"role" enum:"viewer,runner,editor,admin"`
}

func (s *Server) addUser(ctx context.Context, in *struct{ Body newUser }) (*Reply[account.User], error) {
	Note(ctx, "%s as %s", in.Body.Name, in.Body.Role)
	return reply(s.Accounts.Add(ctx, in.Body.Name, in.Body.Password, in.Body.Role))
}

// UserPath is a part of inputs, which huma reads only if it is exported.
type UserPath struct {
	Name string `path:"name"`
}

type userChange struct {
	Role     account.Role `json:"role,omitempty" enum:"viewer,runner,editor,admin"`
	Password *string      `json:"password,omitempty" doc:"Setting it ends the user's sessions"`
}

func (s *Server) changeUser(ctx context.Context, in *struct {
	UserPath
	Body userChange
}) (*Reply[account.User], error) {
	if in.Body.Role != "" {
		Note(ctx, "role %s", in.Body.Role)
	}
	if in.Body.Password != nil {
		Note(ctx, "new password")
	}
	return reply(s.Accounts.Change(ctx, in.Name, in.Body.Role, in.Body.Password))
}

func (s *Server) removeUser(ctx context.Context, in *UserPath) (*struct{}, error) {
	return nil, s.Accounts.Remove(ctx, in.Name)
}

type signInLink struct {
	URL     string    `json:"url"`
	Expires time.Time `json:"expires"`
}

func (s *Server) createLink(ctx context.Context, in *struct {
	UserPath
	Next string `query:"next" doc:"The path to which the link leads"`
}) (*Reply[signInLink], error) {
	expires := time.Now().Add(account.LinkLife).UTC().Truncate(time.Second)
	link, err := SignInLink(ctx, s.Accounts, s.baseOf(exchangeOf(ctx).request).String(), in.Name, in.Next)
	return reply(signInLink{link, expires}, err)
}

type auditPage struct {
	Entries []account.AuditEntry `json:"entries"`
	Next    int64                `json:"next,omitempty" doc:"The next page's before, if there is one"`
}

func (s *Server) listAudit(ctx context.Context, in *struct {
	User    string `query:"user"`
	Action  string `query:"action"`
	Outcome string `query:"outcome" enum:"done,failed,refused"`
	Backwards
}) (*Reply[auditPage], error) {
	entries, err := s.Accounts.Audit(ctx, account.AuditFilter{User: in.User, Action: in.Action, Outcome: in.Outcome, Before: in.Before}, in.Limit+1)
	entries, next := page(entries, in.Limit, func(e account.AuditEntry) int64 { return e.ID })
	return reply(auditPage{entries, next}, err)
}
