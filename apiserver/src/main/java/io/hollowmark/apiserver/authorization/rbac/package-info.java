/**
 * Role-based access control: the authorizer, and the roles that every cluster starts with.
 * Internal.
 */
package io.hollowmark.apiserver.authorization.rbac;
