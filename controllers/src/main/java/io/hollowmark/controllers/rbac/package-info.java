/** Fills in the rules of aggregated ClusterRoles. */
package io.hollowmark.controllers.rbac;
