/** How a workload finds, makes and removes the objects that it controls. Internal. */
package io.hollowmark.controllers.ownership;
