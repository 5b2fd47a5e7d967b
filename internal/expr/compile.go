package expr

import (
	"reflect"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
)

// sizeCheck names guard.checkSize in the interpreter. No expression can spell it, and so none can hide it.
const sizeCheck = "check size"

// compile adds a call of sizeCheck wherever a value can grow, since operators have no hook.
func compile(source string) (*goja.Program, error) {
	tree, err := goja.Parse("", source)
	if err != nil {
		return nil, err
	}
	addChecks(reflect.ValueOf(tree.Body), false)
	return goja.CompileAST(tree, true)
}

// addChecks goes by reflection, as package ast has no walker. The links of a
// chain such as a?.b().c stay as they are, or it could not be cut short.
func addChecks(part reflect.Value, isLink bool) {
	switch part.Kind() {
	case reflect.Slice:
		for i := range part.Len() {
			addChecks(part.Index(i), false)
		}
	case reflect.Pointer:
		addChecks(part.Elem(), isLink)
	case reflect.Interface:
		addChecks(part.Elem(), isLink)
		if part.Type() == reflect.TypeFor[ast.Expression]() && !part.IsNil() && !isLink {
			part.Set(reflect.ValueOf(withChecks(part.Interface().(ast.Expression))))
		}
	case reflect.Struct:
		isLink = isLink || part.Type() == reflect.TypeFor[ast.OptionalChain]()
		for i := range part.NumField() {
			switch name := part.Type().Field(i).Name; name {
			case "DeclarationList": // it repeats parts of the body
			case "Expression", "Left", "Callee":
				addChecks(part.Field(i), isLink)
			default:
				addChecks(part.Field(i), false)
			}
		}
	default:
	}
}

func withChecks(e ast.Expression) ast.Expression {
	switch e := e.(type) {
	case *ast.BinaryExpression:
		if e.Operator == token.PLUS {
			e.Left = unchecked(e.Left) // one check does for a + b + c
			return checked(e)
		}
	case *ast.AssignExpression:
		if e.Operator == token.PLUS {
			return checked(e)
		}
	case *ast.CallExpression:
		// An assignment such as a[1e9] = 1 makes a long array, which its methods would fill.
		if method, ok := e.Callee.(*ast.DotExpression); ok {
			if name, ok := method.Left.(*ast.Identifier); ok {
				method.Left = checked(name)
			}
		}
		return checked(e)
	case *ast.NewExpression, *ast.TemplateLiteral, *ast.ArrayLiteral:
		return checked(e)
	}
	return e
}

func checked(e ast.Expression) ast.Expression {
	end := e.Idx1()
	return &ast.CallExpression{Callee: &ast.Identifier{Name: sizeCheck, Idx: end}, LeftParenthesis: end, ArgumentList: []ast.Expression{e}, RightParenthesis: end}
}

func unchecked(e ast.Expression) ast.Expression {
	if call, ok := e.(*ast.CallExpression); ok {
		if name, ok := call.Callee.(*ast.Identifier); ok && name.Name == sizeCheck {
			return call.ArgumentList[0]
		}
	}
	return e
}
